"""The jobs that join the rooms: fitting to streets, the main run, the study, the demo."""
