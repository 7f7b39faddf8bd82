"""Sending through providers' HTTP APIs, by way of django-anymail."""
