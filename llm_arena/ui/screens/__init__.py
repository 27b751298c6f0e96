"""The full-screen game and replay."""
