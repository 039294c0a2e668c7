"""The reflect loop: from recurring trouble to a proposal that is checked afterwards."""
