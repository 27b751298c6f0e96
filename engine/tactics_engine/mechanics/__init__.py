"""The mechanics of the variants. `tactics_engine.mechanic` describes the seams that they use."""
