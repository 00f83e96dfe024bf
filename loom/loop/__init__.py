"""The Loop: signals from the owner's accounts become cards, and nothing goes out until a card is approved."""
