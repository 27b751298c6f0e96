"""Those who take a Seat: models, bots, people and agents."""
