"""The mechanics of `orders`, in which all players choose in secret and then all units act.

regiments       the groups in which units are bought and ordered
muster          round 0: buying an army, and deploying it in turns
secret_orders   the four orders, as tools and as tags that only their player sees
battle          a round's phases, once every order is in
manoeuvres      where each order takes a unit
previews        what the orders would do if the enemy stood still
special         special abilities
"""
