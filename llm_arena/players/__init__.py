"""Those who take a Seat: models and bots."""
