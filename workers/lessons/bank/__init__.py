"""Change the bank: add and strengthen lessons, retire them, and apply an operator's decisions."""
