//! Control flow for both generators: the graph, its conditions and the exits.
//!
//! A function decides by its `i1` arguments, which makes branches correlate, or by consuming bits of
//! `%tape`. Only a set bit leads backwards or into a recursive call, so every run ends.

use super::builder::{Builder, Value, Value::*, ZERO};
use fastrand::Rng;

pub const DECISIONS: &str = "i1 %c0, i1 %c1, i32 %tape";

#[derive(Clone, Copy, PartialEq)]
pub enum Convention {
    Numba,
    /// An `i32` result and `%excinfo`, but no `%retptr`, as in llvmlite's tests.
    Status,
    Void,
}

impl Convention {
    pub fn pick(rng: &mut Rng) -> Self {
        match rng.u8(..16) {
            0 | 1 => Self::Status,
            2 => Self::Void,
            _ => Self::Numba,
        }
    }

    /// The start of a definition, up to the function's own parameters.
    pub fn head(self, index: usize) -> String {
        match self {
            Self::Numba => format!("i32 @f{index}(ptr %retptr, ptr %excinfo"),
            Self::Status => format!("i32 @f{index}(ptr %excinfo"),
            Self::Void => format!("void @f{index}(ptr %excinfo"),
        }
    }
}

pub struct Control {
    pub rng: Rng,
    pub code: Builder,
    pub convention: Convention,
    /// Each block's successors. The first lies ahead, and the others anywhere but at the entry.
    pub graph: Vec<Vec<usize>>,
    tape: usize,
    status: usize,
    shared_exit: Option<usize>,
}

impl Control {
    pub fn new(mut rng: Rng, convention: Convention, blocks: usize) -> Self {
        let graph = graph(&mut rng, blocks);
        let mut code = Builder::new(blocks);
        let (tape, status) = (code.variable("i32", Text("%tape")), code.variable("i32", ZERO));
        let shared_exit = rng.bool().then(|| code.block());
        Self { rng, code, convention, graph, tape, status, shared_exit }
    }

    pub fn one_in(&mut self, n: u32) -> bool {
        self.rng.u32(..n) == 0
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    pub fn tape(&self) -> Value {
        self.code.variables[self.tape]
    }

    /// Returns the tape, and drops its lowest `bits` for later decisions.
    pub fn consume(&mut self, bits: i64) -> Value {
        let tape = self.tape();
        self.code.variables[self.tape] = self.code.pure("lshr i32 $, $", &[tape, Int(bits)]);
        tape
    }

    pub fn fresh_condition(&mut self) -> Value {
        let tape = self.consume(1);
        self.code.pure("trunc i32 $ to i1", &[tape])
    }

    pub fn condition(&mut self) -> Value {
        if self.one_in(3) {
            self.fresh_condition()
        } else {
            Text(self.pick(&["%c0", "%c0", "%c1"]))
        }
    }

    /// Enters a new block when `condition` holds. Returns the block where the other path goes on.
    pub fn fork(&mut self, condition: Value) -> usize {
        let (side, rest) = (self.code.block(), self.code.block());
        self.code.branch(condition, side, rest);
        self.code.enter(side);
        rest
    }

    /// As `fork`, on a random condition or its opposite.
    pub fn maybe(&mut self) -> usize {
        let (condition, side, rest) = (self.condition(), self.code.block(), self.code.block());
        let (yes, no) = if self.rng.bool() { (side, rest) } else { (rest, side) };
        self.code.branch(condition, yes, no);
        self.code.enter(side);
        rest
    }

    /// Ends `block` of the graph, which has successors.
    pub fn leave(&mut self, block: usize) {
        match self.graph[block][..] {
            [next] => self.code.jump(next),
            [next, other] => {
                let condition =
                    if other <= block { self.fresh_condition() } else { self.condition() };
                let (yes, no) =
                    if other <= block || self.rng.bool() { (other, next) } else { (next, other) };
                self.code.branch(condition, yes, no);
            }
            [next, first, second] => {
                let tape = self.consume(2);
                let on = self.code.pure("and i32 $, 3", &[tape]);
                let text = "switch i32 $, label $ [i32 1, label $ i32 2, label $]";
                self.code.emit(text, &[on, Label(next), Label(first), Label(second)]);
            }
            _ => unreachable!(),
        }
    }

    pub fn store_exception(&mut self, exception: Value) {
        let tagged = "store ptr $, ptr %excinfo, !numba_exception_output !0";
        let text = self.pick(&[tagged, tagged, "store ptr $, ptr %excinfo"]);
        self.code.emit(text, &[exception]);
    }

    pub fn exit(&mut self, status: Value) {
        self.code.variables[self.status] = status;
        match self.shared_exit {
            Some(exit) => self.code.jump(exit),
            None if self.convention == Convention::Void => self.code.emit("ret void", &[]),
            None => self.code.emit("ret i32 $", &[status]),
        }
    }

    pub fn finish(mut self, out: &mut String) {
        if let Some(exit) = self.shared_exit.take() {
            self.code.enter(exit);
            self.exit(self.code.variables[self.status]);
        }
        let null_refops = self.one_in(8);
        out.push_str(" {\n");
        self.code.print(out, null_refops);
        out.push_str("}\n");
    }
}

/// A graph whose blocks are all reachable. Its loops may nest, overlap and be irreducible.
fn graph(rng: &mut Rng, blocks: usize) -> Vec<Vec<usize>> {
    let mut graph: Vec<Vec<usize>> = Vec::new();
    let loops = rng.bool();
    for block in 0..blocks - 1 {
        let ahead = |rng: &mut Rng| rng.usize(block + 1..blocks);
        let any = |rng: &mut Rng| {
            if loops && block > 0 && rng.bool() { rng.usize(1..=block) } else { ahead(rng) }
        };
        let may_skip = graph.iter().flatten().any(|&target| target == block + 1);
        let next = if may_skip { ahead(rng) } else { block + 1 };
        graph.push(match rng.u8(..10) {
            0 | 1 if may_skip => vec![],
            0..=3 => vec![next],
            4 => vec![next, any(rng), any(rng)],
            _ => vec![next, any(rng)],
        });
    }
    graph.push(vec![]);
    graph
}
