//! Build script: compiles the C++ shim against the LLVM that `LLVM_CONFIG` names, and takes the
//! source's fingerprint.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, exit};
use std::{env, fs};

fn fail(message: &str) -> ! {
    println!("cargo::error={message}");
    exit(0)
}

/// Every file at or under `path`, in a fixed order. Editors' hidden files are left out.
fn files(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else { return vec![path.to_owned()] };
    let mut shown: Vec<_> = entries
        .map(|entry| entry.expect("the source is readable"))
        .filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'))
        .map(|entry| entry.path())
        .collect();
    shown.sort();
    shown.iter().flat_map(|path| files(path)).collect()
}

fn fingerprint<'a>(files: impl Iterator<Item = &'a PathBuf>, settings: &str) -> String {
    let mut hasher = DefaultHasher::new();
    settings.hash(&mut hasher);
    for file in files {
        (file, fs::read(file).expect("the source is readable")).hash(&mut hasher);
    }
    format!("{:016x}", hasher.finish())
}

/// `LLVM_CONFIG`, else the system's LLVM 22, else the one that the scripts have installed.
fn llvm_config() -> String {
    const SYSTEM: &str = "llvm-config-22";
    let given = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let cache = given("XDG_CACHE_HOME").or_else(|| Some(given("HOME")? + "/.cache"));
    let installed = cache.map(|cache| cache + "/refprune/llvm22/bin/llvm-config");
    let runs = |program: &str| Command::new(program).arg("--version").output().is_ok();
    given("LLVM_CONFIG")
        .or_else(|| installed.filter(|installed| !runs(SYSTEM) && runs(installed)))
        .unwrap_or_else(|| SYSTEM.into())
}

fn ask_llvm(flag: &str) -> String {
    let config = llvm_config();
    match Command::new(&config).arg(flag).output() {
        Ok(answer) => String::from_utf8_lossy(&answer.stdout).trim().to_owned(),
        Err(why) => {
            fail(&format!("cannot run {config}: {why}; set LLVM_CONFIG to LLVM's llvm-config"))
        }
    }
}

fn compile_shim(source: &[PathBuf], llvm_version: &str) {
    let ending = |suffix: &'static str| {
        source.iter().filter(move |file| file.extension().is_some_and(|found| found == suffix))
    };
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    // One translation unit, since most of the time goes into parsing LLVM's headers.
    let unit = out.join("unit.cpp");
    let includes = ending("cpp").map(|file| format!("#include \"{}\"\n", file.display()));
    fs::write(&unit, includes.collect::<String>()).expect("OUT_DIR is writable");

    let mut shim = cc::Build::new();
    shim.cpp(true).std("c++17").file(unit).flag("-iquote.").warnings_into_errors(true);
    shim.flags(["-DNDEBUG", "-fno-rtti", "-fno-exceptions", "-fvisibility=hidden", "-isystem"]);
    shim.flag(ask_llvm("--includedir"));
    // Only the definitions: the other flags hold paths, which llvm-config does not quote.
    shim.flags(ask_llvm("--cxxflags").split(' ').filter(|flag| flag.starts_with("-D")));

    // This script runs after each edit of the Rust source, and the shim is slow to compile.
    let stamp = out.join("shim.stamp");
    let compiler = shim.get_compiler();
    let settings = format!("{:?} {:?} {llvm_version}", compiler.path(), compiler.args());
    let inputs = fingerprint(ending("cpp").chain(ending("h")), &settings);
    if fs::read_to_string(&stamp).is_ok_and(|compiled| compiled == inputs) {
        println!("cargo::rustc-link-search=native={}", out.display());
        println!("cargo::rustc-link-lib=static=refprune_shim");
        println!("cargo::rustc-link-lib=stdc++");
    } else {
        shim.compile("refprune_shim");
        fs::write(stamp, inputs).expect("OUT_DIR is writable");
    }
}

fn main() {
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    let mut source = Vec::new();
    for path in ["Cargo.toml", "src"] {
        println!("cargo::rerun-if-changed={path}");
        source.extend(files(Path::new(path)));
    }

    let version = ask_llvm("--version");
    let major = version.split('.').next().and_then(|major| major.parse().ok());
    let Some(major @ 20..=22) = major else {
        fail(&format!("{} is LLVM {version}, but refprune needs LLVM 20 to 22", llvm_config()))
    };
    println!("cargo::rustc-check-cfg=cfg(llvm22)");
    if major == 22 {
        println!("cargo::rustc-cfg=llvm22");
    }
    println!("cargo::rustc-env=REFPRUNE_FINGERPRINT={}", fingerprint(source.iter(), &version));
    compile_shim(&source, &version);

    // These reach tests and the shared library. The archive takes its host's LLVM.
    let libdir = ask_llvm("--libdir");
    for argument in
        [format!("-L{libdir}"), format!("-Wl,-rpath,{libdir}"), format!("-lLLVM-{major}")]
    {
        println!("cargo::rustc-link-arg={argument}");
    }
}
