"""The words that the search and the Python around it share. Each name is an index into a row of words.

The stack holds a frame for each position on the path, followed by a node for each child still worth a search:

    | frame | root node | frame | node | node | node | frame | node | node | ...
"""

# A thread's control row. Its history of good moves follows it.
(
    COMMAND,
    TABLE,
    BUCKETS,
    STACK,
    STACK_END,
    ARENA,
    ARENA_END,
    TEAM,  # The row that threads share, or 0 for a thread alone.
    NODE_BUDGET,
    EFFORT_BUDGET,  # Nodes and moves together, which follow time more closely than nodes do.
    ENTRY_BUDGET,
    NODES,  # These three count the last call only.
    HITS,
    ADDED,  # New entries that took some work, which are what a larger table is for.
    CLOCK,  # All the nodes that this thread has expanded.
    AT_FRAME,  # Where the search stands.
    AT_NODE,
    DEPTH,
    RESULT,
    COPY_FROM,
    COPY_COUNT,
    HISTORY,
) = range(22)
HISTORY_WORDS = 2048
CONTROL_WORDS = HISTORY + HISTORY_WORDS

# The team's row: a flag that the answer is found, then marks on the positions being searched.
FINISHED, MARKS = 0, 8
MARK_WORDS = 4096
TEAM_WORDS = MARKS + MARK_WORDS

PARENT, OWNER, FIRST, END, BEST, STARTED, TRIED, MARKED, FRAME_WORDS = range(9)
# A node. Its state follows, and then its key.
THRESHOLD, REWARD, AGAIN, LOWER, UPPER, RANK, HASH, MOVE, STATE = range(9)

# Commands
START, RESUME, COPY = range(3)
# Statuses. Negative ones are faults.
DONE, PAUSED, STACK_FULL, TOO_DEEP, TOO_NARROW, CONTRADICTION = range(6)
