"""An application with Flask-Security. `security.py` is the manual's sample."""

from pathlib import Path

from flask import Flask, request
from flask_babel import Babel
from flask_security import Security, SQLAlchemySessionUserDatastore
from flask_security.models import sqla
from sqlalchemy import create_engine
from sqlalchemy.orm import DeclarativeBase, scoped_session, sessionmaker

from studio.contrib.flask import Mail


class Base(DeclarativeBase):
    pass


sqla.FsModels.set_db_info(base_model=Base)


class Role(Base, sqla.FsRoleMixin):
    __tablename__ = "role"


class User(Base, sqla.FsUserMixin):
    __tablename__ = "user"


app = Flask(__name__)
app.config.update(
    SECRET_KEY="test",
    WTF_CSRF_ENABLED=False,
    SECURITY_PASSWORD_SALT="test",
    SECURITY_PASSWORD_HASH="plaintext",
    SECURITY_REGISTERABLE=True,
    SECURITY_CONFIRMABLE=True,
    SECURITY_RECOVERABLE=True,
    SECURITY_EMAIL_SENDER=("Shop", "hello@example.com"),
    SECURITY_EMAIL_VALIDATOR_ARGS={"check_deliverability": False},
    MAILSTUDIO_LOCALES=["de"],
    MAILSTUDIO_FIXTURES="app:FIXTURES",
)
Babel(app, locale_selector=lambda: request.accept_languages.best)
mail = Mail(app)

Base.metadata.create_all(database := create_engine("sqlite:///users.db"))
session = scoped_session(sessionmaker(database))
app.teardown_appcontext(lambda _: session.remove())
datastore = SQLAlchemySessionUserDatastore(session, User, Role)
exec(Path("security.py").read_text("utf-8"), globals() | {"Security": Security})


def welcome():
    user = datastore.find_user(email="ada@example.com")
    user = user or datastore.create_user(email="ada@example.com")
    datastore.commit()
    return {"user": user, "confirmation_link": "https://example.com/confirm/1"}


FIXTURES = {"security/email/welcome": welcome}
