"""What an event at some places did to the prices near them, by difference in differences."""
