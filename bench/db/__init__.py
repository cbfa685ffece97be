"""The jobs with a database at one end, whose peers are the other ways to reach that database."""
