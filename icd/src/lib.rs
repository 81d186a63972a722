//! The C boundary of Clift: an installable client driver.
