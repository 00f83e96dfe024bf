"""An agenda from Google Calendar and ICS feeds, and study blocks."""
