#pragma once

#include "glue.h"

namespace GDScriptJit {

gdjit::Startup start_compiler();

} // namespace GDScriptJit
