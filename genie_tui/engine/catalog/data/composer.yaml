name: Composer
family: Language tools
places:
  - paths: [$CACHE/composer]
    class: cache
    verdict: owner
    whole: true
    category: Other caches
    rule: composer.cache
    what: Composer's download cache
    consequence: The next composer install downloads the packages again.
outputs:
  - names: [vendor]
    holds: [autoload.php]
    made_by: {composer.json: composer install}
