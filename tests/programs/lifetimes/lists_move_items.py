"""Each way to move or drop a list's items keeps their counts, and leaves room for an `append`."""

from numba import njit

from support.balance import check

WAYS = 9


@njit
def changed(case):
    way, n = divmod(case, 6)
    items, others = [[i] for i in range(5)], [[7], [8]]
    if way == 0:
        items.pop(n)
    elif way == 1:
        del items[1:n]
    elif way == 2:
        del items[n:]
    elif way == 3:
        items[1:n] = others
    elif way == 4:
        items[n:] = others
    elif way == 5:
        items[:0] = items
    elif way == 6:
        items.clear()
    elif way == 7:
        items *= n - 1
    else:
        items.insert(n, [9])
    for i in range(n):
        items.append([i])
    return [item[0] for item in items + others]


check(changed, range(6 * WAYS), changed.py_func)
