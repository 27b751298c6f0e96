"""The mechanics of `legions`, in which a player sets paths and its armies then act by themselves.

stacks      an army as one Unit with counts, buying its units, and scouts
marches     setting a path, as a tool and as a tag that only its player sees
marching    following the paths as a turn ends
fights      rounds of damage through defenders, army and tile, and the levels of structures
"""
