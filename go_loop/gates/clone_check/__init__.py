"""Finding work that a clone would lack. Only a claim that has passed all else imports this."""
