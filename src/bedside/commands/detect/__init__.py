"""`detect`: alarms where values exceed what the past would predict."""
