"""Records in; text, data, HTML and pictures out. A renderer lives in the folder of what it writes."""
