"""Python's own objects, which a template may be handed but must not look into."""

import types

#: Their public attributes lead to frames, globals and the environment.
INTERNAL_TYPES = (
    type,
    types.AsyncGeneratorType,
    types.BuiltinFunctionType,
    types.CodeType,
    types.CoroutineType,
    types.FrameType,
    types.FunctionType,
    types.GeneratorType,
    types.MethodType,
    types.ModuleType,
    types.TracebackType,
)
