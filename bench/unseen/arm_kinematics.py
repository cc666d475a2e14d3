"""Steer a six-joint robot arm along a path, by damped least squares on its Jacobian."""

import numpy as np
from numba import njit


@njit
def link_transform(theta, d, a, alpha):
    ct, st, ca, sa = np.cos(theta), np.sin(theta), np.cos(alpha), np.sin(alpha)
    return np.array(
        [
            [ct, -st * ca, st * sa, a * ct],
            [st, ct * ca, -ct * sa, a * st],
            [0.0, sa, ca, d],
            [0.0, 0.0, 0.0, 1.0],
        ]
    )


@njit
def tip_and_jacobian(q, links):
    n = len(q)
    origins, axes = np.empty((n, 3)), np.empty((n, 3))
    T = np.eye(4)
    for j in range(n):
        origins[j], axes[j] = T[:3, 3], T[:3, 2]
        T = T @ link_transform(q[j], links[j, 0], links[j, 1], links[j, 2])
    tip = T[:3, 3].copy()
    J = np.empty((3, n))
    for j in range(n):
        J[:, j] = np.cross(axes[j], tip - origins[j])
    return tip, J


@njit
def follow(targets, start, links):
    q = start.copy()
    travel = 0.0
    for target in targets:
        for _ in range(20):
            tip, J = tip_and_jacobian(q, links)
            error = target - tip
            if np.linalg.norm(error) < 1e-6:
                break
            step = J.T @ np.linalg.solve(J @ J.T + 1e-3 * np.eye(3), error)
            q += step
            travel += np.abs(step).sum()
    return round(travel, 4)


def make():
    d = [0.089, 0, 0, 0.109, 0.095, 0.082]
    a = [0, -0.425, -0.392, 0, 0, 0]
    links = np.column_stack([d, a, np.pi / 2 * np.array([1, 0, 0, 1, -1, 0])])
    t = np.linspace(0, 20 * np.pi, 3000)
    targets = np.column_stack([0.4 + 0.1 * np.cos(t), 0.2 * np.sin(t), 0.3 + 0.1 * np.sin(2 * t)])
    return follow, (targets, np.array([0.0, -1.0, 1.0, 0.0, 0.5, 0.0]), links)
