"""The words and names that instructions and questions share."""
