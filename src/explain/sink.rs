//! Where a report goes, and how processes share one file.
//!
//! Each process that uses the file holds a shared lock on its first byte, which a fork inherits.
//! One that finds no such lock empties the file. Each keeps a section of the file, and replaces it
//! while it has the second byte locked for itself.

use super::locks::{self, Lock};
use std::ffi::OsStr;
use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

const IN_USE: i64 = 0;
const WRITING: i64 = 1;

pub enum Sink {
    /// What is written stays written: a terminal, a pipe, or a log that others write to.
    Stream(File),
    Shared {
        file: File,
        section: String,
    },
}

/// The path that a setting names, or `None` if it turns the report off.
pub fn path_of(typed: &OsStr) -> Option<PathBuf> {
    let typed = typed.as_bytes().trim_ascii();
    match &typed.to_ascii_lowercase()[..] {
        b"" | b"0" | b"false" | b"no" | b"off" | b"none" => None,
        b"1" | b"true" | b"yes" | b"on" | b"stderr" => Some("/dev/stderr".into()),
        b"-" | b"stdout" => Some("/dev/stdout".into()),
        _ => Some(OsStr::from_bytes(typed).into()),
    }
}

/// The process's own stderr or stdout, if that is what `path` names.
fn standard_stream(path: &Path) -> Option<File> {
    let identity = |it: std::fs::Metadata| (it.dev(), it.ino());
    let named = path.metadata().map(identity).ok();
    let (stderr, stdout) = (io::stderr(), io::stdout());
    let streams = [("/dev/stderr", stderr.as_fd()), ("/dev/stdout", stdout.as_fd())];
    streams.into_iter().find_map(|(name, stream)| {
        let stream = File::from(stream.try_clone_to_owned().ok()?);
        (path == Path::new(name) || named == Some(identity(stream.metadata().ok()?)))
            .then_some(stream)
    })
}

impl Sink {
    pub fn open(path: &Path) -> io::Result<Sink> {
        if let Some(stream) = standard_stream(path) {
            return Ok(Sink::Stream(stream));
        }
        let is_descriptor = path.starts_with("/dev/fd") || path.starts_with("/proc");
        if is_descriptor || path.metadata().is_ok_and(|it| !it.is_file()) {
            return OpenOptions::new().append(true).open(path).map(Sink::Stream);
        }
        let file =
            OpenOptions::new().read(true).write(true).create(true).truncate(false).open(path)?;
        locks::alone(&file, WRITING, || {
            if locks::hold(&file, IN_USE, Lock::Exclusive).is_ok() {
                file.set_len(0)?;
            }
            locks::hold(&file, IN_USE, Lock::Shared)
        })?;
        Ok(Sink::Shared { file, section: String::new() })
    }

    /// In a forked child: what the parent wrote is the parent's.
    pub fn disown(&mut self) {
        if let Sink::Shared { section, .. } = self {
            section.clear();
        }
    }

    /// In a shared file, `text` takes the place of what this process wrote before.
    pub fn write(&mut self, text: String) -> io::Result<()> {
        match self {
            Sink::Stream(stream) => stream.write_all(text.as_bytes()),
            Sink::Shared { section, .. } if *section == text => Ok(()),
            Sink::Shared { file, section } => {
                locks::alone(file, WRITING, || replace(file, section, &text))?;
                *section = text;
                Ok(())
            }
        }
    }
}

fn replace(mut file: &File, old: &str, new: &str) -> io::Result<()> {
    let mut all = String::new();
    file.rewind()?;
    file.read_to_string(&mut all)?;
    let found = all.find(old).filter(|_| !old.is_empty());
    let (start, end) = found.map_or((all.len(), all.len()), |start| (start, start + old.len()));
    let rest = [new, &all[end..]].concat();
    file.write_all_at(rest.as_bytes(), start as u64)?;
    file.set_len((start + rest.len()) as u64)
}
