use super::forest::DEEPEST;
use super::*;
use crate::model::Lists;

fn branches<L: AsRef<[u32]>>(graph: &[L], cold: &[u32]) -> Branches {
    let mut successors = Lists::with_capacity(graph.len());
    graph.iter().for_each(|next| successors.push(next.as_ref().iter().map(|&it| Block(it))));
    let cold = (0..graph.len() as u32).map(|block| cold.contains(&block)).collect();
    Branches { weights: vec![0; successors.total()], successors, cold }
}

fn each<T>(branches: &Branches, part: impl Fn(&Frequency) -> T) -> Vec<T> {
    estimate(branches).iter().map(part).collect()
}

fn runs(branches: &Branches) -> Vec<f32> {
    each(branches, |it| (it.runs * 100.0).round() / 100.0)
}

#[test]
fn nested_loops_multiply() {
    let nest = branches(&[&[1][..], &[2], &[2, 3], &[1, 4], &[]], &[]);
    assert_eq!(each(&nest, |it| it.depth), [0, 1, 2, 1, 0]);
    assert_eq!(runs(&nest), [1.0, 8.0, 64.0, 8.0, 1.0]);
}

#[test]
fn a_branch_in_a_loop_is_not_taken_every_time() {
    let mut diamond = branches(&[&[1][..], &[2, 3], &[4], &[4], &[1, 5], &[]], &[]);
    assert_eq!(each(&diamond, |it| it.every_iteration), [false, true, false, false, true, false]);
    assert_eq!(runs(&diamond), [1.0, 8.0, 4.0, 4.0, 8.0, 1.0]);
    diamond.weights[1..3].copy_from_slice(&[1, 3]);
    assert_eq!(runs(&diamond), [1.0, 8.0, 2.0, 6.0, 8.0, 1.0]);
}

#[test]
fn a_loop_is_left_as_often_as_it_is_entered() {
    let breaks = branches(&[&[1][..], &[2, 5], &[3, 5], &[2, 4], &[1, 5], &[]], &[]);
    assert_eq!(runs(&breaks)[5], 1.0);
}

#[test]
fn error_paths_are_cold_and_take_nothing() {
    // 3 only leads to the raise in 4, 5 only follows it, and 7 is dead.
    let raising = branches(&[&[1][..], &[2, 3], &[1, 6], &[4], &[5], &[6], &[], &[6]], &[4]);
    let cold = each(&raising, |it| it.is_cold);
    assert_eq!(cold, [false, false, false, true, true, true, false, true]);
    assert_eq!(runs(&raising), [1.0, 8.0, 8.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
}

#[test]
fn a_loop_may_have_two_entries() {
    let irreducible = branches(&[&[1, 2][..], &[2], &[1, 3], &[]], &[]);
    assert_eq!(each(&irreducible, |it| it.depth), [0, 1, 1, 0]);
    assert_eq!(runs(&irreducible), [1.0, 8.0, 8.0, 1.0]);
}

#[test]
fn a_very_deep_nest_stays_finite() {
    let half = 50_000;
    let headers = (0..half).map(|at| vec![at + 1]);
    let latches = (half..2 * half).map(|at| vec![2 * half - 1 - at, at + 1]);
    let graph: Vec<_> = headers.chain(latches).chain([vec![]]).collect();
    let found = estimate(&branches(&graph, &[]));
    assert_eq!(found[half as usize].depth, DEEPEST);
    assert!(found.iter().all(|it| it.runs.is_finite()));
}

#[test]
fn random_graphs_agree_with_the_definitions() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let count = random.u32(1..10);
        let mut next = || (0..random.u32(0..3)).map(|_| random.u32(0..count)).collect::<Vec<_>>();
        let branches = branches(&(0..count).map(|_| next()).collect::<Vec<_>>(), &[]);
        let (graph, found) = (&branches.successors, estimate(&branches));
        let forest = Forest::new(graph);
        for &block in &forest.order {
            let reached = |from: Block, mut closed: Vec<bool>| {
                graph.postorder(graph.of(from).iter().copied(), &mut closed).contains(&from)
            };
            let is_on_a_cycle = reached(block, vec![false; graph.len()]);
            assert_eq!(found[block].depth > 0, is_on_a_cycle);
            assert!(found[block].runs > 0.0);
            if let Some(header) = forest.parent[block].filter(|_| !forest.is_header(block)) {
                let is_outside = |it| forest.member_holding(Some(header), it).is_none();
                let closed =
                    all(graph.len()).map(|it| it == block || it != header && is_outside(it));
                assert!(!(found[block].every_iteration && reached(header, closed.collect())));
            }
        }
    }
}
