"""Sending by SMTP. `connection.SmtpConnection` is the transport."""
