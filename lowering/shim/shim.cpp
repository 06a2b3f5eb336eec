// The shim is one translation unit, because LLVM's headers take most of the time to compile it.

#include "attributes.cpp"
#include "building.cpp"
#include "folding.cpp"
#include "functions.cpp"
#include "intrinsics.cpp"
#include "layouts.cpp"
#include "linking.cpp"
#include "modules.cpp"
#include "parsing.cpp"
#include "printing.cpp"
#include "reading.cpp"
#include "symbols.cpp"
