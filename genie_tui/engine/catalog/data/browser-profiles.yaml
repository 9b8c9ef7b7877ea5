name: Browser profiles
family: Browsers
places:
  - markers: [[Local State, Default], Login Data, [cookies.sqlite, prefs.js], key4.db]
    class: protected
    verdict: guarded
    store: true
    what: a browser profile
    consequence: Its saved logins, cookies and history are gone for good.
