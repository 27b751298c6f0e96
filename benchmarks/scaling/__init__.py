"""Time and memory of every command and function: on a small input, a usual one, and ten times that.

python -m benchmarks.scaling [ROW ...] [--list] [--sizes small usual large] [--keep DIR]

Each figure is from a fresh process, workers included. Growth is the large input's cost over the
usual one's, after taking the small one's from both. So it leaves out starting up, and is near the
inputs' own growth for work that is linear.
"""
