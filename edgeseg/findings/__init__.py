"""Hot spots found, followed and graded."""
