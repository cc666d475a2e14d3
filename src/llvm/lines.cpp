// Numbers for a profile, which travel through code generation as lines of source.
#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/ExecutionEngine/ExecutionEngine.h"
#include "llvm/ExecutionEngine/JITEventListener.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DebugInfo.h"

using namespace llvm;

static constexpr StringLiteral NUMBERED = "refprune";

// Takes the addresses from `start` up to `end`, and the number that they have.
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
      uint32_t number = 0;
      for (auto [row, next] : zip(table->Rows, drop_begin(table->Rows))) {
        // What the code generator adds of its own has line 0.
        number = row.Line ? row.Line : number;
        if (!row.EndSequence && row.Address.Address < next.Address.Address)
          loaded(row.Address.Address, next.Address.Address, number);
      }
    }
  }
};

struct Numbered {
  Instruction *instruction;
  uint32_t number;
};

extern "C" {

void shim_number(Module *module, Numbered *numbered, size_t count) {
  StripDebugInfo(*module);
  if (!module->getModuleFlag("Debug Info Version"))
    module->addModuleFlag(Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
  DIBuilder builder(*module);
  DIFile *file = builder.createFile(NUMBERED, "");
  builder.createCompileUnit(dwarf::DW_LANG_C, file, "", true, "", 0, "", DICompileUnit::LineTablesOnly);
  DISubroutineType *type = builder.createSubroutineType(builder.getOrCreateTypeArray({}));
  for (auto [instruction, number] : ArrayRef(numbered, count)) {
    Function *function = instruction->getFunction();
    if (!function->getSubprogram())
      function->setSubprogram(builder.createFunction(file, "", "", file, number, type, number,
                                                     DINode::FlagZero, DISubprogram::SPFlagDefinition));
    instruction->setDebugLoc(DILocation::get(module->getContext(), number, 0, function->getSubprogram()));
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
void shim_set_column(Instruction *it, uint32_t column) {
  DILocation *at = it->getDebugLoc();
  if (at && at->getScope()->getSubprogram()->getUnit()->getEmissionKind() == DICompileUnit::NoDebug)
    it->setDebugLoc(DILocation::get(it->getContext(), at->getLine(), column, at->getScope(), at->getInlinedAt()));
}

bool shim_has_column(Instruction *it, uint32_t column) {
  for (DILocation *at = it->getDebugLoc(); at; at = at->getInlinedAt())
    if (at->getColumn() == column)
      return true;
  return false;
}
}
