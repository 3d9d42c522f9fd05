"""Numba's pipeline, changed so that LLVM sees each entry point once, with all that it calls.

Left alone, Numba optimises every kernel and makes machine code of it, and does both again within
each of its callers. It also keeps them all visible, so that each call passes every field of every
array in its named tuples, used or not.
"""

from types import SimpleNamespace
from typing import Any

import llvmlite.binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Library(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Left to the one pass over the whole program."""


class _PartLibrary(_Library):
    """A kernel as unoptimised LLVM code, which never runs but as part of a program."""

    @property
    def codegen(self) -> Any:
        # Once it is finished, Numba would write to a variable in its machine code.
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self.finalize()
        return 0


class _ProgramLibrary(_Library):
    def finalize(self) -> None:
        module, needed = self._final_module, list(dict.fromkeys(self._linking_libraries))
        exported = {each.name for each in module.functions if not each.is_declaration}
        for library in needed:  # which grows
            if isinstance(library, _PartLibrary):
                module.link_in(library._final_module, preserve=True)
                needed += [x for x in dict.fromkeys(library._linking_libraries) if x not in needed]
        for library in needed:  # Numba's own, of which only what is called by now is taken
            if not isinstance(library, _PartLibrary):
                module.link_in(library._get_module_for_linking(), preserve=True)
        for function in module.functions:
            if not function.is_declaration and function.name not in exported:
                function.linkage = "internal"
        self._linking_libraries: list[Any] = []
        super().finalize()

    def _optimize_final_module(self) -> None:
        # The loops over rows are written in vectors already, and the others are short.
        options = llvm.create_pipeline_tuning_options(speed_level=2)
        options.loop_vectorization = options.slp_vectorization = options.loop_unrolling = False
        passes = llvm.create_pass_builder(self._codegen._tm, options)
        passes.getModulePassManager().run(self._final_module, passes)


class PartCompiler(Compiler):
    library: type[_Library] = _PartLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class ProgramCompiler(PartCompiler):
    library = _ProgramLibrary
