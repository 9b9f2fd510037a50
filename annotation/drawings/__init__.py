"""Where things go in the pictures of a family. The templates under templates/family/ write the SVG."""
