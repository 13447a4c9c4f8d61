-- Writes that have been sent.

-- The audit's chain.

-- The web server's requests and forms.

-- The web server's schedules, mail and tokens.
