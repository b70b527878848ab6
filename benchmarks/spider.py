"""The Scrapy peer: plain selectors, no link extractor. It runs in the peers' environment."""

import sys
from urllib.parse import urljoin

import scrapy
from scrapy.crawler import CrawlerProcess

START, OUTPUT = sys.argv[1:]


class Lean(scrapy.Spider):
    name = "lean"
    start_urls = (START,)

    def parse(self, response):
        links = {
            urljoin(response.url, href) for href in {h.partition("#")[0] for h in response.xpath("//a/@href").getall()}
        }
        text = " ".join(response.xpath("string(//body)").get().split())
        yield {"url": response.url, "title": response.xpath("//title/text()").get(), "text": text, "links": list(links)}
        for link in links - self.seen:
            self.seen.add(link)
            if link.startswith(START) and link.endswith((".html", "/")):
                yield scrapy.Request(link, dont_filter=True)


settings = {"CONCURRENT_REQUESTS": 16, "CONCURRENT_REQUESTS_PER_DOMAIN": 16, "DOWNLOAD_DELAY": 0}
settings |= {"LOG_LEVEL": "ERROR", "TELNETCONSOLE_ENABLED": False, "FEEDS": {OUTPUT: {"format": "jsonlines"}}}
process = CrawlerProcess(settings)
process.crawl(Lean, seen={START})
process.start()
