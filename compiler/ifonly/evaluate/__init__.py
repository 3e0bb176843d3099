"""What a policy means, in numpy and with no solver: it checks data and every answer."""
