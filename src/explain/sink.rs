//! Where a report goes, and how processes share one file.
//!
//! Each process that uses the file holds a shared lock on its first byte, which a fork inherits.
//! One that finds no such lock empties the file. Each keeps a section of the file, and replaces it
//! while it has the second byte locked for itself.

use super::locks::{self, Lock};
use std::ffi::OsStr;
use std::fs::{File, Metadata, OpenOptions};
use std::io::{self, Read, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

const IN_USE: i64 = 0;
const WRITING: i64 = 1;

pub enum Sink {
    /// What is written stays written: a terminal, a pipe, or a log that others write to.
    Stream(Box<dyn Write + Send>),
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

/// Whether `path` names one of the process's standard streams, by its `name` or in another way.
fn leads_to(path: &Path, name: &str, stream: impl AsFd) -> bool {
    let identity = |it: io::Result<Metadata>| it.ok().map(|it| (it.dev(), it.ino()));
    let own = stream.as_fd().try_clone_to_owned().and_then(|it| File::from(it).metadata());
    path == Path::new(name)
        || identity(own).is_some_and(|own| identity(path.metadata()) == Some(own))
}

impl Sink {
    pub fn open(path: &Path) -> io::Result<Sink> {
        if leads_to(path, "/dev/stderr", io::stderr()) {
            return Ok(Sink::Stream(Box::new(io::stderr())));
        }
        if leads_to(path, "/dev/stdout", io::stdout()) {
            return Ok(Sink::Stream(Box::new(io::stdout())));
        }
        let is_descriptor = path.starts_with("/dev/fd") || path.starts_with("/proc");
        if is_descriptor || path.metadata().is_ok_and(|it| !it.is_file()) {
            return Ok(Sink::Stream(Box::new(OpenOptions::new().append(true).open(path)?)));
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
