"""Ways in from other tools. Nothing else imports them, but for their commands."""
