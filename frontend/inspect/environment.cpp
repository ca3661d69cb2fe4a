#include "weft/frontend/inspect/environment.h"

#include "weft/support/environment.h"
#include "weft/support/fail.h"
#include "weft/support/text.h"

namespace weft::frontend {

DebugOptions with_environment(DebugOptions debug) {
  if (debug.dump_ir.empty()) debug.dump_ir = environment_variable("WEFT_DUMP_IR");
  if (debug.dump_assembly && debug.dump_ir.empty())
    fail("assembly is part of a dump; name a folder for that too, as with --dump-ir");
  if (is_switched_on("WEFT_DUMP_ASSEMBLY")) debug.dump_assembly = true;
  if (is_switched_on("WEFT_GUARD_ARENAS")) debug.guard_arenas = true;
  for (std::string name : split(environment_variable("WEFT_SKIP_PASSES"), ',')) {
    std::erase(name, ' ');
    if (!name.empty()) debug.skip_passes.push_back(name);
  }
  return debug;
}

}  // namespace weft::frontend
