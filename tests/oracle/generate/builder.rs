//! Writes one function in SSA form, as text, from assignments to variables.
//!
//! Each block starts with a phi for every variable. Printing drops the trivial phis and the unused
//! values, so the result looks as it would after `mem2reg`, without the cost of running it.

use std::borrow::Cow;
use std::fmt::Write;

#[derive(Clone, Copy, PartialEq)]
pub enum Value {
    Register(usize),
    Label(usize),
    Int(i64),
    Text(&'static str),
}

pub const NULL: Value = Value::Text("null");
pub const ZERO: Value = Value::Text("zeroinitializer");

/// An instruction. Each `$` in its text stands for the next operand.
struct Line {
    result: Option<usize>,
    needed: bool,
    text: Cow<'static, str>,
    operands: Vec<Value>,
}

#[derive(Default)]
struct Block {
    /// The register of the first variable's phi.
    phis: usize,
    /// Each edge into the block, with the variables' values on it.
    incoming: Vec<(usize, Vec<Value>)>,
    lines: Vec<Line>,
}

pub struct Builder {
    pub variables: Vec<Value>,
    types: Vec<&'static str>,
    blocks: Vec<Block>,
    /// The blocks entered so far. The last is being written.
    layout: Vec<usize>,
    /// What each register stands for: itself, unless it is a trivial phi.
    registers: Vec<Value>,
}

impl Builder {
    /// Starts in block 0 of `blocks`.
    pub fn new(blocks: usize) -> Self {
        let blocks = (0..blocks).map(|_| Block::default()).collect();
        Self { variables: vec![], types: vec![], blocks, layout: vec![0], registers: vec![] }
    }

    /// Declares a variable, which must happen in the entry block.
    pub fn variable(&mut self, ty: &'static str, value: Value) -> usize {
        self.types.push(ty);
        self.variables.push(value);
        self.types.len() - 1
    }

    pub fn block(&mut self) -> usize {
        self.blocks.push(Block::default());
        self.blocks.len() - 1
    }

    pub fn enter(&mut self, block: usize) {
        self.layout.push(block);
        self.blocks[block].phis = self.registers.len();
        for variable in 0..self.types.len() {
            self.variables[variable] = Value::Register(self.register());
        }
    }

    /// An instruction that is dropped if its result is not used.
    pub fn pure(&mut self, text: &'static str, operands: &[Value]) -> Value {
        self.define(false, text.into(), operands)
    }

    pub fn call(&mut self, text: impl Into<Cow<'static, str>>, operands: &[Value]) -> Value {
        self.define(true, text.into(), operands)
    }

    /// An instruction with no result. Its labels become edges, so a terminator is one too.
    pub fn emit(&mut self, text: impl Into<Cow<'static, str>>, operands: &[Value]) {
        let from = self.layout[self.layout.len() - 1];
        for operand in operands {
            if let Value::Label(to) = *operand {
                self.blocks[to].incoming.push((from, self.variables.clone()));
            }
        }
        let line =
            Line { result: None, needed: true, text: text.into(), operands: operands.into() };
        self.blocks[from].lines.push(line);
    }

    pub fn jump(&mut self, to: usize) {
        self.emit("br label $", &[Value::Label(to)]);
    }

    pub fn branch(&mut self, condition: Value, yes: usize, no: usize) {
        self.emit("br i1 $, label $, label $", &[condition, Value::Label(yes), Value::Label(no)]);
    }

    fn register(&mut self) -> usize {
        self.registers.push(Value::Register(self.registers.len()));
        self.registers.len() - 1
    }

    fn define(&mut self, needed: bool, text: Cow<'static, str>, operands: &[Value]) -> Value {
        let result = self.register();
        let line = Line { result: Some(result), needed, text, operands: operands.into() };
        self.blocks[self.layout[self.layout.len() - 1]].lines.push(line);
        Value::Register(result)
    }

    fn resolve(&self, mut value: Value) -> Value {
        while let Value::Register(register) = value
            && self.registers[register] != value
        {
            value = self.registers[register];
        }
        value
    }

    /// Replaces each phi that has only one value by it. Returns whether there was one.
    fn drop_trivial_phis(&mut self) -> bool {
        let mut changed = false;
        for block in self.layout[1..].iter().map(|&block| &self.blocks[block]) {
            for variable in 0..self.types.len() {
                let register = block.phis + variable;
                let phi = Value::Register(register);
                if self.registers[register] != phi {
                    continue;
                }
                let values = block.incoming.iter().map(|edge| self.resolve(edge.1[variable]));
                let mut others = values.filter(|&value| value != phi);
                let first = others.next().unwrap_or(ZERO);
                if others.all(|value| value == first) {
                    self.registers[register] = first;
                    changed = true;
                }
            }
        }
        changed
    }

    fn insert_phis(&mut self) {
        while self.drop_trivial_phis() {}
        for &block in &self.layout[1..] {
            let block = &mut self.blocks[block];
            for (variable, ty) in self.types.iter().enumerate() {
                let phi = block.phis + variable;
                if self.registers[phi] == Value::Register(phi) {
                    let text =
                        format!("phi {ty} [$, $]{}", ", [$, $]".repeat(block.incoming.len() - 1));
                    let edges = block.incoming.iter();
                    let operands =
                        edges.flat_map(|edge| [edge.1[variable], Value::Label(edge.0)]).collect();
                    block.lines.insert(
                        0,
                        Line { result: Some(phi), needed: false, text: text.into(), operands },
                    );
                }
            }
        }
    }

    /// Appends the body to `out`. Refops on constant null are left out unless `null_refops` is set.
    pub fn print(mut self, out: &mut String, null_refops: bool) {
        self.insert_phis();
        let lines = || self.blocks.iter().flat_map(|block| &block.lines);
        let mut unused = vec![None; self.registers.len()];
        for line in lines().filter(|line| !line.needed) {
            unused[line.result.unwrap()] = Some(line);
        }
        let mut work: Vec<_> = lines().filter(|line| line.needed).collect();
        while let Some(line) = work.pop() {
            for &operand in &line.operands {
                if let Value::Register(register) = self.resolve(operand) {
                    work.extend(unused[register].take());
                }
            }
        }
        for &block in &self.layout {
            writeln!(out, "b{block}:").unwrap();
            for line in &self.blocks[block].lines {
                let on_null =
                    line.text.ends_with("cref(ptr $)") && self.resolve(line.operands[0]) == NULL;
                if line.result.is_none_or(|result| unused[result].is_none())
                    && (null_refops || !on_null)
                {
                    self.print_line(line, out).unwrap();
                }
            }
        }
    }

    fn print_line(&self, line: &Line, out: &mut String) -> std::fmt::Result {
        if let Some(result) = line.result {
            write!(out, "%v{result} = ")?;
        }
        let mut operands = line.operands.iter();
        for piece in line.text.split('$') {
            out.push_str(piece);
            match operands.next().map(|&operand| self.resolve(operand)) {
                Some(Value::Register(register)) => write!(out, "%v{register}")?,
                Some(Value::Label(block)) => write!(out, "%b{block}")?,
                Some(Value::Int(number)) => write!(out, "{number}")?,
                Some(Value::Text(text)) => out.push_str(text),
                None => out.push('\n'),
            }
        }
        Ok(())
    }
}
