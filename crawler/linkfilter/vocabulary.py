"""The words of links that act or that show another view, in the languages that site software is commonly run in."""

import re
import unicodedata
from functools import lru_cache

_ASIDE = re.compile(r"(?<=\w)\s*[(（].*[)）]")  # as in "Log out (ann)"
_NOT_LETTERS = re.compile(r"[\W_]+")


@lru_cache(50_000)
def plain(text: str) -> str:
    """Letters and digits alone, so that `Log out`, `log-out` and `logOut` are one word."""
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKD", _ASIDE.sub("", text[:80]).casefold()))


def _words(listed: str) -> frozenset[str]:
    return frozenset(map(plain, listed.split()))


SIGN_OUT = _words("""
    log-out log-off sign-out sign-off log-me-out user-logout customer-logout end-session
    abmelden ausloggen déconnexion se-déconnecter déconnecter me-déconnecter cerrar-sesión salir desconectar
    desconectarse sair terminar-sessão encerrar-sessão esci disconnetti uitloggen afmelden logga-ut log-ud logg-ut
    wyloguj wyloguj-się odhlásit odhlásit-se odhlásiť-sa kijelentkezés kirjaudu-ulos çıkış-yap oturumu-kapat deconectare
    odjava выйти выход вийти изход αποσύνδεση ログアウト サインアウト 退出 退出登录 登出 注销 로그아웃 تسجيل-الخروج
    התנתקות đăng-xuất keluar ออกจากระบบ लॉग-आउट
""")
SIGN_IN = _words("""
    log-in log-on sign-in sign-on anmelden einloggen connexion se-connecter s'identifier iniciar-sesión entrar acceder
    iniciar-sessão accedi inloggen aanmelden logga-in log-ind logg-inn zaloguj zaloguj-się přihlásit přihlásit-se
    bejelentkezés kirjaudu-sisään giriş-yap autentificare войти вход увійти σύνδεση ログイン 登录 登入 로그인
    تسجيل-الدخول התחברות đăng-nhập masuk
""")
# These act wherever they stand: in a label, a path or a query.
ACTS = _words("""
    edit delete remove destroy unsubscribe add-to-cart add-to-basket add-to-bag add-to-wishlist buy-now upvote downvote
    edit-this-page edit-page edit-source create-this-page mark-as-read mark-all-read empty-cart
    bearbeiten löschen loeschen entfernen abbestellen in-den-warenkorb diese-seite-bearbeiten seite-bearbeiten
    modifier supprimer se-désabonner désabonner désinscription ajouter-au-panier modifier-cette-page
    editar eliminar borrar darse-de-baja añadir-al-carrito agregar-al-carrito excluir apagar adicionar-ao-carrinho
    modifica elimina aggiungi-al-carrello bewerken verwijderen uitschrijven in-winkelwagen redigera ta-bort
    edytuj usuń dodaj-do-koszyka upravit smazat düzenle sepete-ekle редактировать править удалить отписаться
    в-корзину επεξεργασία διαγραφή 編集 削除 カートに入れる 编辑 删除 加入购物车 편집 삭제
""")
# These are also the names of ordinary pages, so they count only as the value of an action parameter, or beside an id.
COMMANDS = _words("""
    add new create save update del trash restore revert rollback purge move rename lock unlock publish unpublish approve
    reject cancel reset clear subscribe watch unwatch follow unfollow like unlike vote hide flag ban toggle buy reply
    markread veaction submit
""")
ACTION_KEYS = _words("do action act a op cmd command task mode func function method aktion acción ação azione actie")
ACTING_KEYS = _words("remove-item add-item veaction vote unwatch")

PRINTS = _words("""
    print printable print-view print-version drucken druckansicht druckversion imprimer imprimir stampa afdrukken drukuj
    печать 印刷 打印
""")
VIEWS = PRINTS | _words("source view-source raw history revisions revision diff backlink backlinks blame info")
VIEW_KEYS = PRINTS | _words("oldid diff rev revision replytocom printer-friendly view-source")
VIEW_NAMING_KEYS = _words("view format output layout tmpl template display show ansicht vue vista")
VIEW_LABELS = _words("""
    print-this-page print-this-article print-page printable-version printer-friendly printer-friendly-version print-view
    print-version view-source show-pagesource show-page-source old-revisions page-history view-history
    druckversion druckansicht seite-drucken quelltext-anzeigen ältere-versionen versionsgeschichte version-imprimable
    imprimer-cette-page anciennes-révisions versión-para-imprimir versione-stampabile версия-для-печати
""")
SORT_KEYS = _words("""
    sort sort-by sort-order sort-dir sorting order-by order-way product-list-order sortierung sortieren tri trier orden
    ordenar ordem ordina sortuj sorteer
""")
DIRECTION_KEYS = _words("order dir direction")
PAGING_KEYS = _words("""
    page p pg paged pagenum page-no page-number start offset from skip after before cursor seite página pagina strona
""")
# With one of these, the value says which page is meant, or which translation of it.
NAMING_KEYS = _words("id title page name topic tag term word slug article doc q category cat lang language locale hl")
# Under one of these, a page called `logout` or `delete` tells of it.
MANUALS = _words("""
    doc docs documentation help hilfe aide ayuda manual manuals reference ref guide guides tutorial tutorials learn
    commands cli man kb faq support howto articles article blog news wiki glossary developer developers
""")
