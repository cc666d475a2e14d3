//! Build script: compiles the C++ shim against the LLVM that `LLVM_CONFIG` names.

use std::process::{Command, exit};

const SOURCES: [&str; 3] = ["src/llvm/pass.cpp", "src/llvm/plugin.cpp", "src/llvm/shim.cpp"];

fn fail(message: &str) -> ! {
    println!("cargo::error={message}");
    exit(0)
}

fn main() {
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    for file in SOURCES.iter().chain(&["src/llvm/pass.h"]) {
        println!("cargo::rerun-if-changed={file}");
    }
    let config = std::env::var("LLVM_CONFIG").unwrap_or_else(|_| "llvm-config-22".into());
    let ask = |flag: &str| match Command::new(&config).arg(flag).output() {
        Ok(answer) => String::from_utf8_lossy(&answer.stdout).trim().to_owned(),
        Err(why) => {
            fail(&format!("cannot run {config}: {why}; set LLVM_CONFIG to LLVM's llvm-config"))
        }
    };

    let version = ask("--version");
    let major = version.split('.').next().and_then(|major| major.parse().ok());
    let Some(major @ 20..=22) = major else {
        fail(&format!("{config} is LLVM {version}, but refprune needs LLVM 20 to 22"))
    };
    println!("cargo::rustc-check-cfg=cfg(llvm22)");
    if major == 22 {
        println!("cargo::rustc-cfg=llvm22");
    }

    let mut shim = cc::Build::new();
    shim.cpp(true).std("c++17").files(SOURCES).warnings_into_errors(true).define("NDEBUG", None);
    shim.flags(["-fno-rtti", "-fno-exceptions", "-fvisibility=hidden", "-isystem"]);
    shim.flag(ask("--includedir"));
    // Only the definitions: the other flags hold paths, which llvm-config does not quote.
    shim.flags(ask("--cxxflags").split(' ').filter(|flag| flag.starts_with("-D")));
    shim.compile("refprune_shim");

    // These reach tests and the shared library. The archive takes its host's LLVM.
    let libdir = ask("--libdir");
    for argument in
        [format!("-L{libdir}"), format!("-Wl,-rpath,{libdir}"), format!("-lLLVM-{major}")]
    {
        println!("cargo::rustc-link-arg={argument}");
    }
}
