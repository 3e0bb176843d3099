"""One module for each tool. Each has a class `Tool`, made from a workload and a job.

Making it is the tool's set-up. `answer(rows)` gives an `Answer` for each row of a frame.
"""
