// Compiled into llvmlite, in place of its own LLVMPY_GetProcessTriple.
//
// Numba keys each entry of its cache by this triple, so naming the pruner as the vendor keeps
// every pruner's code apart. LLVM reads a vendor that it does not know as "unknown".
#include "core.h"
#include "refprune.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

#include <cstdlib>
#include <string>

static std::string processTriple() {
  std::string vendor = refprune_cache_key();
  // Numba's own switches for pruning are not in its key.
  std::string switches;
  for (const char *name : {"NUMBA_LLVM_REFPRUNE_PASS", "NUMBA_LLVM_REFPRUNE_FLAGS"})
    if (const char *value = std::getenv(name))
      switches += std::string(name) + "=" + value + "\n";
  if (!switches.empty())
    vendor += "_" + llvm::utohexstr(llvm::xxh3_64bits(switches), /*LowerCase=*/true);

  llvm::Triple triple(llvm::sys::getProcessTriple());
  triple.setVendorName(vendor);
  return triple.str();
}

extern "C" API_EXPORT(void) LLVMPY_GetProcessTriple(const char **out) {
  static const std::string triple = processTriple();
  *out = LLVMPY_CreateString(triple.c_str());
}
