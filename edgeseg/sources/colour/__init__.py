"""False-colour pictures, back in the order of heat."""
