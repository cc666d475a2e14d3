// Marks and numbers for a profile, which travel through LLVM as places in the source.
#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/ExecutionEngine/ExecutionEngine.h"
#include "llvm/ExecutionEngine/JITEventListener.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DebugInfo.h"

using namespace llvm;

static constexpr StringLiteral NUMBERED = "refprune";
// A column is the one mark that all of LLVM's passes carry along.
static constexpr unsigned SLOW_COLUMN = UINT16_MAX;

// Takes the addresses from `start` up to `end`, and the number that a sample there stands for.
using Loaded = void(uint64_t start, uint64_t end, uint32_t number);

struct NumberReader : JITEventListener {
  Loaded *loaded;

  void notifyObjectLoaded(ObjectKey, const object::ObjectFile &file,
                          const RuntimeDyld::LoadedObjectInfo &addresses) override {
    auto dwarf = DWARFContext::create(file, DWARFContext::ProcessDebugRelocations::Process, &addresses);
    for (auto &unit : dwarf->compile_units()) {
      auto *table = dwarf->getLineTableForUnit(unit.get());
      if (!table || StringRef(unit->getUnitDIE().getShortName()) != NUMBERED)
        continue;
      // What the code generator adds of its own has line 0, and joins the row before it.
      auto rows = to_vector(make_filter_range(table->Rows, [](auto &row) { return row.Line || row.EndSequence; }));
      // An interrupt waits for a slow instruction, and so shows the next. Within a block, a row
      // therefore takes the first address of the row after it.
      bool follows = false;
      for (auto [row, next] : zip(rows, drop_begin(rows))) {
        bool goes_on = !row.EndSequence && !next.EndSequence && row.Column == next.Column;
        uint64_t start = row.Address.Address + follows, end = next.Address.Address + goes_on;
        if (!row.EndSequence && start < end)
          loaded(start, end, row.Line);
        follows = goes_on;
      }
    }
  }
};

struct Numbered {
  Instruction *instruction;
  uint32_t number;
};

extern "C" {

// The instructions are in layout order. A column tells their blocks apart.
void shim_number(Module *module, Numbered *numbered, size_t count) {
  StripDebugInfo(*module);
  if (!module->getModuleFlag("Debug Info Version"))
    module->addModuleFlag(Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
  DIBuilder builder(*module);
  DIFile *file = builder.createFile(NUMBERED, "");
  builder.createCompileUnit(dwarf::DW_LANG_C, file, "", true, "", 0, "", DICompileUnit::LineTablesOnly);
  DISubroutineType *type = builder.createSubroutineType(builder.getOrCreateTypeArray({}));
  uint16_t block = 0;
  for (auto [instruction, number] : ArrayRef(numbered, count)) {
    block += !instruction->getPrevNode();
    Function *function = instruction->getFunction();
    if (!function->getSubprogram())
      function->setSubprogram(builder.createFunction(file, "", "", file, number, type, number,
                                                     DINode::FlagZero, DISubprogram::SPFlagDefinition));
    instruction->setDebugLoc(DILocation::get(module->getContext(), number, block, function->getSubprogram()));
  }
  builder.finalize();
}

// A null `loaded` stops it.
void shim_read_numbers(ExecutionEngine *engine, Loaded *loaded) {
  static NumberReader *reader = new NumberReader;
  engine->UnregisterJITEventListener(reader);
  if (loaded) {
    reader->loaded = loaded;
    engine->RegisterJITEventListener(reader);
  }
}

// Only lines that never reach the machine code are changed, so a debugger sees nothing.
void shim_mark_slow(Instruction *it, bool is_slow) {
  unsigned column = is_slow ? SLOW_COLUMN : 0;
  DILocation *at = it->getDebugLoc();
  if (at && at->getScope()->getSubprogram()->getUnit()->getEmissionKind() == DICompileUnit::NoDebug)
    it->setDebugLoc(DILocation::get(it->getContext(), at->getLine(), column, at->getScope(), at->getInlinedAt()));
}

bool shim_is_in_slow_loop(Instruction *it) {
  for (DILocation *at = it->getDebugLoc(); at; at = at->getInlinedAt())
    if (at->getColumn() == SLOW_COLUMN)
      return true;
  return false;
}
}
