"""The array types and statuses of the kernels that both engines run.

Such a kernel only indexes the arrays of its job and sets the job's numbers. So Python runs it as it stands,
on integers of any size, and the compiled engine translates it for a view of the job in raw memory (see
`job_views`). Neither the kernel nor its job may import the compiler.
"""

from typing import Annotated, Any

Halves = Annotated[Any, "I"]
"""An array of unsigned 32-bit numbers."""
Words = Annotated[Any, "q"]
"""An array of signed 64-bit numbers or, in Python, of any integers."""

DONE, PAUSED, FULL, BATCH_FULL, TOO_NARROW, CYCLE = range(6)
"""The statuses of the kernels that explore, settle and sort. A negative status is a fault."""
