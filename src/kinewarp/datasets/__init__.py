"""Generated motion with known answers: people, rodents and a watch's sensors."""
