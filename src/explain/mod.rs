//! Tells users why each refop stayed.

pub mod names;
pub mod reasons;
pub mod report;

use crate::analysis::frequency::Frequency;

/// One refop that stays.
pub struct Remark {
    pub symbol: String,
    pub function: String,
    pub refop: &'static str,
    /// Its position among the function's refops, from 1.
    pub number: usize,
    pub pointer: String,
    pub location: Option<(String, u32)>,
    pub frequency: Frequency,
    pub reason: String,
    pub blame: Option<String>,
}

impl Remark {
    /// The loop depth, the reason and the blame, on one line.
    pub fn why(&self) -> String {
        let blame = self.blame.as_ref().map(|blame| format!(" [{blame}]")).unwrap_or_default();
        one_line(&format!("loop depth {}: {}{blame}", self.frequency.depth, self.reason))
    }
}

/// Escapes whatever could end a line or steer a terminal.
pub fn one_line(text: &str) -> String {
    let escape = |each: char| each.is_control() || each.is_whitespace() && each != ' ';
    text.chars()
        .map(|each| if escape(each) { each.escape_default().to_string() } else { each.to_string() })
        .collect()
}
