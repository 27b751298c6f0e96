"""The mechanics of `initiative`, in which small squads act in the order of their charge time.

squads          round 0: choosing a squad and placing it
charge_time     whose turn it is, and what an activation costs in time
action_points   what a unit can do in one activation
skills          what all the tools that are aimed at a tile share
things          what lies on tiles, and who knows of it
areas           attacks on a shape of tiles
zones           fire, springs and hidden traps
objects         walls and barrels, and damage to whatever is on a tile
countdown       the fallen, and reviving them
"""

WORDING = "variant_initiative.jinja"
